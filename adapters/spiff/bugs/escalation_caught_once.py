"""A boundary event that does not interrupt catches only the first of two escalations."""

from show import flows, show

URGENT = '<escalationEventDefinition escalationRef="urgent"/>'

show(
    f"""<subProcess id="sub"><startEvent id="s"/><userTask id="waits"/>{flows("s first waits second")}
      <intermediateThrowEvent id="first">{URGENT}</intermediateThrowEvent>
      <endEvent id="second">{URGENT}</endEvent></subProcess>
    <boundaryEvent id="catch" attachedToRef="sub" cancelActivity="false">{URGENT}</boundaryEvent>
    <endEvent id="end"/><endEvent id="handled"/>{flows("start sub end")}{flows("catch handled")}""",
    {"second": 1, "handled": 2},
    complete="waits",
)
