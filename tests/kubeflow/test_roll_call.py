"""What a TrainJob's nodes and their task tell each other."""

import pytest

from support.events import Listener
from teachback.errors import UserError
from teachback.kubeflow.remote.roll_call import RollCall
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.dvc.objects import Store


@pytest.fixture
def roll_call(tmp_path):
    return RollCall(Remote(Store(str(tmp_path))), "job")


def test_a_job_is_done_when_its_first_node_is_and_over_once_its_task_has_left(roll_call):
    with roll_call.held("the settings"):
        for rank in (1, 0):
            assert not roll_call.is_done()
            assert roll_call.answer(rank) == "the settings"
            with roll_call.attended(rank, Listener()):
                pass
        assert (roll_call.is_done(), roll_call.failures()) == (True, "")
    assert roll_call.answer(2) is None


def test_a_node_that_fails_or_is_restarted_fails_the_job_with_its_first_reason(roll_call):
    with roll_call.held("the settings"):
        assert all(map(roll_call.answer, (0, 1)))
        with pytest.raises(UserError), roll_call.attended(0, Listener()):
            raise UserError("memory ran out")
        assert not any(map(roll_call.answer, (0, 1)))
        assert roll_call.failures() == "node 0 failed: memory ran out; node 1 was stopped or lost"
        assert not roll_call.is_done()
