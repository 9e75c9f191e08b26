"""The frame rules written as plainly as possible, to check the fast code against."""

import copy
import json

MASKS = {"blue": 1, "red": 2, "public": 3}


def _merge(fields, patch):
    for name, value in patch.items():
        if value is None:
            fields.pop(name, None)
        else:
            fields[name] = copy.deepcopy(value)


def decoded(updates):
    """What `World.apply` returned, as one line for each view."""
    return {view: json.loads(b"".join(update.lines)) for view, update in updates.items()}


class Picture:
    """A world rebuilt from lines, as any client would."""

    def __init__(self):
        self.entities, self.state, self.events = {}, {}, []

    def apply(self, line):
        if line.get("key"):
            self.entities, self.state = {}, {}
        for patch in line.get("set", ()):
            fields = {name: value for name, value in patch.items() if name != "id"}
            _merge(self.entities.setdefault(str(patch["id"]), {}), fields)
        for id_ in line.get("gone", ()):
            self.entities.pop(str(id_), None)
        for section, patch in line.get("state", {}).items():
            _merge(self.state.setdefault(section, {}), patch or {})
            if patch is None or not self.state[section]:
                del self.state[section]
        self.events += line.get("events", ())

    def through_fog(self, view):
        """What that view may know of this picture, which must be All's."""
        if view == "all":
            return copy.deepcopy(self)

        def sees(thing):
            return thing["seen"] & MASKS[view] == MASKS[view]

        def strip(thing):
            shown = {name: thing[name] for name in thing if name not in ("seen", "private")}
            own = thing.get("private", {}).get(view)
            return shown if own is None else shown | {"private": {view: own}}

        fogged = Picture()
        fogged.entities = {id_: strip(each) for id_, each in self.entities.items() if sees(each)}
        fogged.state = {
            name: dict(each) for name, each in self.state.items() if name in ("public", view)
        }
        fogged.events = [strip(event) for event in self.events if sees(event)]
        return fogged

    @property
    def world(self):
        return self.entities, self.state
