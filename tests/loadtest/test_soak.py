from loadtest.soak import growth, quarters


def test_warming_up_is_flat_and_a_steady_climb_is_not():
    figures = {
        "rss_mb": quarters([60, 80, 100, *[100] * 9]),
        "tasks": quarters([50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 900, 50]),
        "file_handles": quarters(range(100, 220, 10)),
    }

    assert growth(figures) == ["file_handles grew from 140 to 200"]
