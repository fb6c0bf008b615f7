"""After an event-based gateway, every timer is due when the first in the file is."""

from show import flows, show, timer

show(
    f"""<eventBasedGateway id="race"/><endEvent id="end"/>
    <intermediateCatchEvent id="late">{timer("PT1H")}</intermediateCatchEvent>
    <intermediateCatchEvent id="early">{timer("PT1S")}</intermediateCatchEvent>
    {flows("start race late end")}{flows("race early end")}""",
    {"early": 1, "late": 0},
    wait_seconds=1.5,
)
