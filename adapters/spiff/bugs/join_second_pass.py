"""On the second pass of a loop, a parallel join fires while one of its branches still waits."""

from show import flows, show

show(
    f"""<exclusiveGateway id="again"/><parallelGateway id="fork"/><userTask id="a"/>
    <parallelGateway id="join"/><userTask id="b"/>
    {flows("start again fork join b again")}{flows("fork a join")}""",
    {"fork": 2, "join": 1},
    complete="a b",
)
