"""The benchmark's largest case, at a small size."""

from irisdoor.research.bench.sync import many_doors


def test_the_benchmark_runs(network):
    confirmed, traffic = many_doors(network, 3)
    assert confirmed.what == "3 doors confirm a revocation"
    assert confirmed.cpu_s > 0
    assert 1 < traffic.value < 20
