"""An event-based gateway with three timers takes two of its flows."""

from show import flows, show, timer

show(
    f"""<eventBasedGateway id="race"/><endEvent id="end"/>
    <intermediateCatchEvent id="first">{timer("PT1S")}</intermediateCatchEvent>
    <intermediateCatchEvent id="second">{timer("PT1H")}</intermediateCatchEvent>
    <intermediateCatchEvent id="third">{timer("PT2H")}</intermediateCatchEvent>
    {flows("start race first end")}{flows("race second end")}{flows("race third end")}""",
    {"end": 1},
    wait_seconds=1.5,
)
