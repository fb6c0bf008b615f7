"""Of two tokens that reach a parallel gateway by one flow, one is lost."""

from show import flows, show

show(
    f"""<exclusiveGateway id="a"/><exclusiveGateway id="merge"/><parallelGateway id="gateway"/>
    <endEvent id="end"/>{flows("start a merge gateway end")}{flows("start merge")}""",
    {"merge": 2, "end": 2},
)
