"""After an error from an inner subprocess is caught, the outer one still takes its next flow."""

from show import flows, show

show(
    f"""<subProcess id="outer"><startEvent id="s1"/><endEvent id="after_inner"/>{flows("s1 inner after_inner")}
      <subProcess id="inner"><startEvent id="s2"/>{flows("s2 throw")}
        <endEvent id="throw"><errorEventDefinition errorRef="denied"/></endEvent></subProcess>
    </subProcess>
    <boundaryEvent id="catch" attachedToRef="outer"><errorEventDefinition errorRef="denied"/></boundaryEvent>
    <endEvent id="end"/><endEvent id="handled"/>{flows("start outer end")}{flows("catch handled")}""",
    {"handled": 1, "after_inner": 0},
)
