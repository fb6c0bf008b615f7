"""A parallel join fires on one token, if both its flows come from the same node."""

from show import flows, show

show(
    f"""<exclusiveGateway id="split" default="split-join"/><parallelGateway id="join"/><endEvent id="end"/>
    <sequenceFlow id="twin" sourceRef="split" targetRef="join">
      <conditionExpression>False</conditionExpression></sequenceFlow>{flows("start split join end")}""",
    {"join": 0},
)
