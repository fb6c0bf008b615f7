"""A variable that one branch has set is back at its old value after a parallel join."""

from show import flows, show

show(
    f"""<scriptTask id="first"><script>ok = False</script></scriptTask><parallelGateway id="fork"/>
    <userTask id="a"/><scriptTask id="review"><script>ok = True</script></scriptTask>
    <userTask id="notify"/><parallelGateway id="join"/>
    <exclusiveGateway id="decide" default="decide-refuse"/><endEvent id="accept"/><endEvent id="refuse"/>
    <sequenceFlow id="if-ok" sourceRef="decide" targetRef="accept">
    <conditionExpression>ok</conditionExpression></sequenceFlow>
    {flows("start first fork a review join decide refuse")}{flows("fork notify join")}""",
    {"accept": 1, "refuse": 0},
    complete="a notify",
)
