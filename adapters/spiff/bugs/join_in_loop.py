"""A parallel join fires on one token, if its other flow leads back from behind it."""

from show import flows, show

show(
    f"""<parallelGateway id="join"/><userTask id="waits"/><exclusiveGateway id="back"/>
    {flows("start join waits back join")}""",
    {"join": 0},
)
