import threading

import pytest

from imgconv.compute.threads import Threads, in_order, thread_count, using


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_results_come_in_order_and_work_stays_close_ahead(threads):
    started = []

    def square(number):
        started.append(number)
        return number**2, thread_count()

    with using(Threads(threads)):
        for index, result in enumerate(in_order(square, range(300))):
            assert result == (index**2, 1)
            assert len(started) <= index + 1 + 3 * threads
    assert sorted(started) == list(range(300))


def test_an_error_comes_in_its_turn_and_ends_the_threads():
    before, seen = threading.active_count(), []
    with using(Threads(4)), pytest.raises(ZeroDivisionError):
        seen.extend(in_order(lambda number: 6 // (3 - number), range(1000)))
    assert seen == [2, 3, 6]
    assert threading.active_count() == before
