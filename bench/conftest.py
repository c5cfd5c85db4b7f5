import pytest

pytest_plugins = ["tests.jack"]

_figures = []


@pytest.fixture
def hold_to():
    """Fail unless a figure meets its target. Either way, it is printed at the end."""

    def check(figure):
        _figures.append(figure)
        assert not figure.missed, str(figure)

    return check


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures and targets")
    for figure in _figures:
        terminalreporter.line(str(figure))
