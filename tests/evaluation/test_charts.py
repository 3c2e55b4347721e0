import pytest

from teachback.evaluation.report.blocks import LineChart, line_chart


@pytest.mark.parametrize(
    "points",
    [[(1, 0)], [(1, 96.5), (3, 96.5)], [(250, 7.31), (100_000, 0.002)], [(0.5, 96.51), (2, 96.52)]],
)
def test_every_point_is_inside_axes_with_a_few_distinct_labels(points):
    chart = line_chart("", {"line": points})
    assert all(
        0 <= x <= LineChart.width and 0 <= y <= LineChart.height for x, y in chart.lines["line"]
    )
    assert 2 <= len(chart.x_ticks) <= 6
    assert 2 <= len(chart.y_ticks) <= 6


def test_higher_values_are_drawn_higher():
    chart = line_chart("", {"line": [(0, 10), (4, 30)]})
    assert chart.lines["line"] == [(0, LineChart.height), (LineChart.width, 0)]
    assert list(chart.y_ticks) == ["10", "15", "20", "25", "30"]
