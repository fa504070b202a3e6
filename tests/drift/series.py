"""Daily row counts of tables in which nothing is wrong."""


def healthy(chance, days):
    size, noise = 10 ** chance.uniform(0.5, 7), chance.choice([0, 0, 0.005, 0.02, 0.08])
    growth, weekend = chance.choice([1, 1, 1.002, 1.02, 1.07]), chance.choice([1, 1, 1, 0.3, 0.8])
    for day in range(days):
        mean = size * growth**day * (weekend if day % 7 > 4 else 1)
        yield max(0, chance.gauss(mean, (mean * noise + mean**0.5) if noise else 0))
