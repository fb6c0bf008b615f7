"""After an event-based gateway, every timer is due when the first in the file is."""

from show import flows, show


def timer(name: str, duration: str) -> str:
    value = f'<timerEventDefinition><timeDuration>"{duration}"</timeDuration></timerEventDefinition>'
    return f'<intermediateCatchEvent id="{name}">{value}</intermediateCatchEvent><endEvent id="{name}_end"/>'


show(
    f"""<eventBasedGateway id="race"/>{timer("late", "PT1H")}{timer("early", "PT1S")}
    {flows("start race late late_end")}{flows("race early early_end")}""",
    {"early_end": 1, "late_end": 0},
    wait_seconds=1.5,
)
