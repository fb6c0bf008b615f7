"""A second token through a parallel gateway wipes out the first, which waits behind it."""

from show import flows, show

show(
    f"""<parallelGateway id="fork"/><userTask id="a"/><userTask id="b"/><exclusiveGateway id="merge"/>
    <parallelGateway id="gateway"/><userTask id="waits"/><endEvent id="end"/>
    {flows("start fork a merge gateway waits end")}{flows("fork b merge")}""",
    {"gateway": 2, "end": 2},
    complete="a b waits waits",
)
