"""A parallel join fires twice, with two tokens on one flow and one on the other."""

from show import flows, show

show(
    f"""<parallelGateway id="fork"/><userTask id="a"/><userTask id="b"/><exclusiveGateway id="merge"/>
    <parallelGateway id="join"/><endEvent id="end"/>
    {flows("start fork a merge join end")}{flows("fork b merge")}{flows("fork join")}""",
    {"join": 1},
    complete="a b",
)
