import pytest


@pytest.fixture(params=["midi", "audio"])
def kind(request):
    return request.param
