import re

from jsonschema import Draft202012Validator


def operations(document):
    return {(m.upper(), path): o for path, ms in document["paths"].items() for m, o in ms.items()}


async def test_it_describes_exactly_the_api_that_is_served(site):
    described = operations((await site.call("GET", "/api/openapi.json")).body)
    served = {
        (route.method, route.resource.canonical)
        for route in site.app.router.routes()
        if route.resource.canonical.startswith(("/api/", "/healthz", "/metrics"))
        and route.method != "HEAD"
    }
    assert described.keys() == served
    assert all(operation["summary"] for operation in described.values())
    assert len({operation["operationId"] for operation in described.values()}) == len(described)


async def test_its_schemas_are_whole_and_fit_real_answers(site):
    document = (await site.call("GET", "/api/openapi.json")).body
    schemas = document["components"]["schemas"]
    assert set(re.findall(r"#/components/schemas/([\w-]+)", str(document))) <= schemas.keys()
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)

    def check(answer, schema):
        Draft202012Validator(schema | {"components": document["components"]}).validate(answer.body)

    publish = operations(document)["POST", "/api/maps"]
    assert publish["security"] == [{"player": []}]
    made = await site.call("POST", "/api/maps", {"name": "Ford", "seed": 1}, as_="ann")
    check(made, publish["responses"]["201"]["content"]["application/json"]["schema"])
    check(await site.call("POST", "/api/maps"), schemas["Problem"])
