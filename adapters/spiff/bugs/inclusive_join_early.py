"""An inclusive join does not wait for a token in a subprocess, if an exclusive gateway lies between."""

from show import flows, show

show(
    f"""<parallelGateway id="fork"/><exclusiveGateway id="choice" default="choice-after"/>
    <subProcess id="sub"><startEvent id="s"/><userTask id="waits"/><endEvent id="e"/>{flows("s waits e")}
    </subProcess><task id="after"/><inclusiveGateway id="join"/><endEvent id="end"/>
    {flows("start fork sub choice after join end")}{flows("fork join")}""",
    {"join": 0},
)
