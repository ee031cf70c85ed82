from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.report.axis import Axis, NumberFormat


def test_ticks_are_round():
    assert Axis.from_values([11.2, 22.9], min_step=0.1).ticks == [10, 15, 20, 25]


@given(st.lists(st.floats(-500, 500), min_size=1), st.sampled_from([0.01, 0.1, 1]))
def test_every_value_is_within_an_axis_of_few_ticks(values, min_step):
    axis = Axis.from_values(values, min_step=min_step)
    assert 2 <= len(axis.ticks) <= 7
    assert all(-1e-6 <= axis.normalize(value) <= 1 + 1e-6 for value in values)


def test_number_format_rounds_before_choosing_the_sign():
    signed = NumberFormat(2, signed=True)
    assert [signed(value) for value in (0.126, -0.001, -1)] == ["+0.13", "0.00", "−1.00"]
    assert NumberFormat(0, "%", 100)(0.456) == "46%"
