"""Generates DMN files, most of them valid, with inputs to evaluate them on."""

from random import Random
from typing import Any
from xml.sax.saxutils import escape

POLICIES = ["UNIQUE", "FIRST", "PRIORITY", "ANY", "RULE ORDER", "OUTPUT ORDER", "COLLECT"]
AGGREGATIONS = ["SUM", "MIN", "MAX", "COUNT"]
# For each input expression, the entries that suit it.
ENTRIES = {
    "n": "1; 2, 3; < 2; >= 2; [1..3); ]1..3]; not(1); not(< 2, 5); [1, 5]; ? > m; m; odd(?); <= m + 1; null",
    "s": '"a"; "a", "b"; not("a"); < "b"; contains(?, "b"); not(null); ["a".."b"]; list contains(["c"], s)',
    "b": "true; false; not(true); not(false); true, false; ?; n > 1; null, false",
    "date(d)": '< date("2020-06-01"); [@"2020-01-01"..@"2020-01-31"]; date("2021-01-01")',
    "first": '1; "a"; > 1; not(null); null',
}
RESULTS = ["1; 2; 3; 2.5; n; m + 1", '"a"; "b"; "c"; s; null', 'true; [1]; {k: n}; @"P1D"; twice(n); first']
BROKEN = ["", "= 1", "1 +", "!= 1", "> 1 and < 3", "a b", "assert(n, n > 1)", "?"]
INPUTS: dict[str, list[Any]] = {
    "n": [1, 2, 3, 5, 0.5, None, "a"],
    "m": [1, 2],
    "s": ["a", "b", "c", "ab", None],
    "b": [True, False, None],
    "d": ["2020-01-31", "2021-01-01"],
}


def text(random: Random, tag: str, choices: str) -> str:
    source = random.choice(BROKEN if random.random() < 0.006 else choices.split("; "))
    return f"<{tag}><text>{escape(source)}</text></{tag}>"


def output(random: Random, name: str, results: str) -> str:
    declared = text(random, "outputValues", '"c", "b","a"; 3,2,1; "b"') if random.random() < 0.6 else ""
    default = text(random, "defaultOutputEntry", results) if random.random() < 0.2 else ""
    named = f' name="{name}"' if random.random() < 0.95 else ""
    return f"<output{named}>{declared}{default}</output>"


def table(random: Random) -> str:
    policy = f'hitPolicy="{random.choice(POLICIES)}"'
    if random.random() < 0.3:
        policy = f'hitPolicy="COLLECT" aggregation="{random.choice(AGGREGATIONS)}"'
    inputs = random.sample(list(ENTRIES), random.choice([0, 1, 1, 2]))
    outputs = random.choices(RESULTS, [3, 3, 1], k=random.choice([1, 1, 1, 2]))
    content = "".join(f"<input>{text(random, 'inputExpression', it)}</input>" for it in inputs)
    content += "".join(output(random, f"o{place}", it) for place, it in enumerate(outputs))
    for _ in range(random.randint(0, 4)):
        cells = [text(random, "inputEntry", "-; " + ENTRIES[it]) for it in inputs]
        cells += [text(random, "outputEntry", it) for it in outputs]
        content += f"<rule>{''.join(cells)}</rule>"
    return f"<decisionTable {policy}>{content}</decisionTable>"


def literal(random: Random) -> str:
    return text(random, "literalExpression", "; ".join([*RESULTS, "e", "g(n)"]))


def logic(random: Random, depth: int) -> str:
    kind = random.choices(["table", "literal", "context", "list", "relation", "call"], [8, 3, *[depth] * 4])[0]
    if kind == "context":
        function = f'<functionDefinition><formalParameter name="k"/>{literal(random)}</functionDefinition>'
        entries = ['<variable name="e"/>' + logic(random, 0)]
        if random.random() < 0.5:
            entries += ['<variable name="g"/>' + function, literal(random)]
        return f"<context>{''.join(f'<contextEntry>{entry}</contextEntry>' for entry in entries)}</context>"
    if kind == "list":
        return f"<list>{logic(random, 0)}{literal(random)}</list>"
    if kind == "relation":
        return f'<relation><column name="e"/><row>{logic(random, 0)}</row></relation>'
    if kind == "call":
        binding = f'<binding><parameter name="{random.choice("kkkx")}"/>{literal(random)}</binding>'
        return f"<invocation><literalExpression><text>twice</text></literalExpression>{binding}</invocation>"
    return table(random) if kind == "table" else literal(random)


def decision(random: Random, name: str, requires: str) -> str:
    content = ""
    if random.random() < 0.3:
        declared = random.choice(["number", "string", "boolean", "integer", "dayTimeDuration", "Any"])
        content += f'<variable name="{random.choice([name, "m"])}" typeRef="{declared}"/>'
    if requires:
        content += f'<informationRequirement><requiredDecision href="#{requires}"/></informationRequirement>'
    if random.random() < 0.8:
        content += '<knowledgeRequirement><requiredKnowledge href="#k"/></knowledgeRequirement>'
    return f'<decision id="{name}" name="{name}">{content}{logic(random, 1)}</decision>'


def question(random: Random) -> dict[str, Any]:
    body = text(random, "literalExpression", "2 * k; k + m; [k, first]") if random.random() < 0.8 else table(random)
    parameter = '<formalParameter name="k" typeRef="number"/>'
    content = '<businessKnowledgeModel id="k" name="twice">'
    content += f"<encapsulatedLogic>{parameter}{body}</encapsulatedLogic></businessKnowledgeModel>"
    if random.random() < 0.4:
        content += decision(random, "first", "last" if random.random() < 0.03 else "")
        content += decision(random, "last", "first")
    else:
        content += decision(random, "last", "")
    namespace = "https://www.omg.org/spec/DMN/20191111/MODEL/"
    file = f'<definitions xmlns="{namespace}" id="g" name="g" namespace="n">{content}</definitions>'
    inputs = [{name: random.choice(values) for name, values in INPUTS.items()} for _ in range(4)]
    return {"dmn": file, "text": content, "calls": [{"decision": "last", "variables": it} for it in inputs]}
