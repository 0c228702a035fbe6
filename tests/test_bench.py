from conftest import run_srpl


def test_bench_prints_a_row_for_the_chosen_cell():
    result = run_srpl(
        "bench", "--envs=PointGoal1", "--algos=SR-SauteRL", "--no-reference", "--seconds=0.01"
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("| PointGoal1 | SR-SauteRL |") == 2 and "core-hours" in result.stdout


def test_bench_sets_gymnasiums_paths_beside_their_limits():
    result = run_srpl("bench", "gymnasium", "--seconds=0.01")
    assert result.returncode == 0, result.stderr
    assert "VectorSRPLWrapper" in result.stdout and result.stdout.count("%") == 2
