"""On the second pass of a loop, an inclusive join counts a token of the first."""

from show import flows, show

show(
    f"""<exclusiveGateway id="again"/><parallelGateway id="fork"/><userTask id="a"/><userTask id="b"/>
    <inclusiveGateway id="join"/><userTask id="c"/>
    {flows("start again fork a join c again")}{flows("fork b join")}""",
    {"join": 1},
    complete="a b c a",
)
