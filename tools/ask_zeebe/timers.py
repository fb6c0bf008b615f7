"""Generates the texts of timers: dates, durations, repeating intervals and cron expressions."""

from random import Random
from typing import Any

STARTS_MS = [1_735_689_600_000, 1_738_324_800_250, 1_743_210_000_000, 1_709_164_799_000]

# For each field of a cron expression, from seconds to the day of the week: common texts, then odd ones.
CRON_FIELDS = [
    ("0 0 0 30 */15", "* 59 60 0/20 10-20 5,45 */60 50-10 ? 7/"),
    ("0 0 15 */5 0/30", "* 59 60 10-40/10 1,2,3 */90 */0 40-10 L 5-5"),
    ("0 9 * 9-17 */6", "23 24 22-2 8,12-14 1/5 */24 */23 ? 09"),
    ("* * ? 1 15 L", "31 0 32 L-3 LW 1W 31W 15W 1-7 */10 1/1 15,L 25-5 29 L-0 W 2-30/7"),
    ("* * * 1 JAN", "12 13 0 feb NOV-FEB 11-2 */3 JUN,DEC 2/5 MAR-MAY ? JANUARY"),
    ("* ? ? MON-FRI 1", "0 7 8 SUN sat FRI-MON SAT-SUN SUN-TUE 5-1 0-7 1-7 L 5L FRIL MON#2 1#5 7#1 */2 1/2 1,3 MON#6"),
]
MACROS = "@hourly @daily @midnight @weekly @monthly @yearly @annually @reboot @HOURLY @minutely"


def pick(random: Random, common: str, odd: str) -> str:
    """One of the texts between spaces, where `_` stands for none."""
    return random.choice((odd if random.random() < 0.15 else common).split(" ")).replace("_", "")


def date(random: Random) -> str:
    day = pick(random, "2025-03-29 2025-10-25 2030-01-31 2020-02-29", "2025-02-30 2025-3-1 20250301 +2025-03-01")
    time = pick(random, "T02:30:00 T12:00 T23:59:59.5", "_ T24:00:00 T12 t12:00:00 T12:00:60 T12:00:00,5 T1200")
    zone = pick(
        random,
        "Z Z +01:00 -05:30 +01:00[Europe/Berlin] -04:00[America/New_York]",
        "_ z +02 +0200 +19:00 +01:00:30 Z[UTC] Z[Europe/Berlin] [Europe/Berlin] @Europe/Berlin Z[Nowhere] "
        "Z[+02:00] Z[europe/berlin] Z[GMT+2]",
    )
    return day + time + zone


def duration(random: Random) -> str:
    def parts(units: str) -> str:
        chosen = [unit for unit in units if random.random() < 0.35]
        amounts = [pick(random, "1 2 5 36 90", "0 -1 +3 1.5 0,25 _ 007 1.") for _ in chosen]
        return "".join(it + pick(random, unit, unit.lower()) for it, unit in zip(amounts, chosen, strict=True))

    calendar, clock = parts("YMWD") if random.random() < 0.5 else "", parts("HMS")
    return pick(random, "P", "-P +P p _ P") + calendar + (pick(random, "T", "t _ T") + clock if clock else "")


def cycle(random: Random) -> str:
    kind = random.random()
    if kind < 0.35:
        start = date(random) + "/" if random.random() < 0.5 else ""
        return pick(random, "R/ R3/ R2/ R1/", "R0/ R-1/ R-2/ R+2/ r/ Rx/ R _") + start + duration(random)
    if kind < 0.38:
        return random.choice(MACROS.split(" "))
    fields = [pick(random, common, odd) for common, odd in CRON_FIELDS]
    return " ".join(random.choices([fields, fields[1:], [*fields, "2030"]], [30, 1, 1])[0])


def question(random: Random) -> dict[str, Any]:
    make = random.choice([date, duration, cycle, cycle, cycle])
    return {"timer": make.__name__, "text": make(random), "now_ms": random.choice(STARTS_MS)}
