"""Generates FEEL: calls of every built-in function, operators on every type, and broken texts."""

import re
from random import Random
from typing import Any

VARIABLES = {
    "n": 3,
    "half": 0.5,
    "t": True,
    "f": False,
    "s": "abc",
    "z": None,
    "xs": [3, 1, 2],
    "c": {"a": 1, "b": {"d": "x"}},
    "rows": [{"a": 1, "b": 2}, {"a": 5}],
}

# The values of each type, by the letter that stands for it in a form.
VALUES = {
    "N": "0; 1; 2; 3; 7; 12; -1; -2; 0.5; 1.5; 2.5; -2.5; 1.25; 10.055; 100; 2020; n; half; 1.50; .5",
    "B": "true; false; t; f",
    "S": r'""; " "; "a"; "b"; "abc"; "a,b,,c,"; "Ab Cd"; " a "; "é😀b"; "12"; "1,000.5"; "-1e2"; "YQ=="; s; '
    r'"a\nb"; "\"q\""; "\\"; "\u0041"; "[1, {\"a\": null}]"; "{"; "true"',
    "P": r'"a"; "b*"; "(a)(b)"; "^A"; ","; "\s"; "[a-c]+"; "."; ""; "("; "\d+"; "c$"',
    "F": '""; "i"; "s"; "mi"; "x"; "q"',
    "Q": '"$1"; "$2$1"; "$0"; "-"; ""; "$"',
    "K": '"a"; "b"; "d"; "z"; ["b", "d"]; ["a", "b"]; []; ["a"]',
    "G": '","; "."; " "; null; "x"',
    "M": '"UP"; "DOWN"; "CEILING"; "FLOOR"; "HALF_UP"; "HALF_DOWN"; "HALF_EVEN"; "UNNECESSARY"; "up"; "x"',
    "L": '[]; [1]; [1, 2, 2]; xs; [0.5, -1, 4, 4]; ["b", "a"]; [1, null]; [null]; [1, "a"]; [[1], [2, [3]]]; '
    '[true, false]; [true, null]; [false, 1]; rows; ["a", null, "b"]; [@"2020-01-31", @"2019-05-01"]; '
    '[{key: "a", value: 1}, {key: "b", value: null}]; [{key: "a"}]; [@"PT1H", @"P1D"]',
    "C": '{}; {a: 1}; {a: 1, b: a + 1}; {a: null}; c; {"a b": [1]}; {b: {d: 2}}',
    "D": 'date("2020-01-31"); @"2021-01-03"; date(2024, 2, 29); today()',
    "T": 'time("10:30:00"); @"23:59:59.5"; time("10:30:00Z"); @"10:30:00+02:00"; time("08:00:01@Europe/Paris")',
    "A": 'date and time("2020-01-31T10:30:00"); @"2020-03-28T02:30:00@Europe/Berlin"; now(); '
    '@"2021-06-01T00:00:00.120+02:00"; @"2020-01-31T10:30:00Z"',
    "U": 'duration("PT1H"); @"P1DT30M"; @"-PT90S"; @"PT0S"; @"P40D"; @"PT0.5S"',
    "Y": 'duration("P1M"); @"P1Y2M"; @"-P13M"; @"P0M"',
    "X": '"2020-01-31"; "2020-02-30"; "2020-1-1"; "10:30"; "T10:30:00"; "10:30:00+0200"; "24:00:00"; '
    '"10:30:00@Europe/Paris"; "10:30:00-01:00"; "2020-01-31T10:30"; "2020-01-31T10:30:00Z"; "10:30Z"; '
    '"2020-01-31T10:30:00+01:00[Europe/Paris]"; "2020-01-31T10:30:00[Europe/Paris]"; "2020-01-31 10:30:00"; '
    '"2020-01-31T10:30:00@UTC"; "2020-01-31T10:30+02:00"; "2020-01-31T10:30:00+02"; "P1W"; "P1Y2D"; "PT1.5H"; '
    '"P-1D"; "PT36H"; "P"; "PT"; "p1d"; "P14M"; "-P1DT1S"; "PT1,5S"; "P1DT-1H"; "2020-01-31T10:30:00.5"',
    "Z": '"Europe/Berlin"; "Z"; "+02:00"; "UTC"; "Nowhere"',
    "R": '[1..5]; (1..5); [1..3); (3..7]; [5..5]; ]0..1[; [5..1]; ["a".."c"]; [@"2020-01-01"..@"2020-12-31"]',
    "O": "function(a, b) a < b; function(a, b) a > b; function(a) a; function(a, b) null",
    "0": "null; z; missing",
}
ANY = "NNBSLCDTAUY0"

# Each function's parameters, with the letter of their type. `_` is any type.
FUNCTIONS = """
abs(n:N) abs(number:U) abs(n:Y) all(list:L) any(list:L) and(list:L) or(list:L) all(a:B,b:_) any(a:_,b:B)
append(list:L,items:_) append(list:L,a:_,b:_) assert(value:_,condition:B) assert(value:_,condition:B,cause:S)
ceiling(n:N) ceiling(n:N,scale:N) floor(n:N) floor(n:N,scale:N) concatenate(lists:L) concatenate(a:L,b:_)
contains(string:S,match:S) context(entries:L) context merge(contexts:L) context merge(a:C,b:C) put all(a:C,b:C)
context put(context:C,key:K,value:_) context put(context:C,keys:K,value:_) put(context:C,key:K,value:_)
count(list:L) date(from:X) date(from:A) date(from:D) date(year:N,month:N,day:N) date and time(from:X)
date and time(from:A) date and time(date:D,time:T) date and time(date:A,time:T) date and time(date:A,time:Z)
day of week(date:D) day of year(date:A) week of year(date:D) month of year(date:D) last day of month(date:A)
decimal(n:N,scale:N) decimal(n:N,scale:N,mode:M) distinct values(list:L) duplicate values(list:L)
duration(from:X) ends with(string:S,match:S) starts with(string:S,match:S) even(number:N) odd(number:N)
exp(number:N) log(number:N) sqrt(number:N) extract(input:S,pattern:P) flatten(list:L) from base64(value:S)
to base64(value:S) from json(json:S) to json(value:_) get entries(context:C) get entries(m:C)
get or else(value:_,default:_) get value(context:C,key:K) get value(m:C,key:K) get value(context:C,keys:K)
index of(list:L,match:_) insert before(list:L,position:N,newItem:_) is blank(string:S) is defined(value:_)
is empty(list:L) list contains(list:L,element:_) lower case(string:S) upper case(string:S) trim(string:S)
matches(input:S,pattern:P) matches(input:S,pattern:P,flags:F) max(list:L) min(list:L) max(a:_,b:_) mean(list:L)
median(list:L) mode(list:L) product(list:L) sum(list:L) sum(a:N,b:N) stddev(list:L) modulo(dividend:N,divisor:N)
not(negand:B) number(from:S) number(from:S,grouping separator:G) partition(list:L,size:N) reverse(list:L)
number(from:S,grouping separator:G,decimal separator:G) remove(list:L,position:N) union(a:L,b:L) union(lists:L)
replace(input:S,pattern:P,replacement:Q) replace(input:S,pattern:P,replacement:Q,flags:F) round up(n:N,scale:N)
round down(n:N,scale:N) round half up(n:N,scale:N) round half down(n:N,scale:N) sort(list:L,precedes:O)
split(string:S,delimiter:P) string(from:_) string(from:R) string join(list:L) string join(list:L,delimiter:G)
string join(list:L,delimiter:G,prefix:S,suffix:S) string length(string:S) sublist(list:L,start:N)
sublist(list:L,start:N,length:N) substring(string:S,start position:N) substring after(string:S,match:S)
substring(string:S,start position:N,length:N) substring before(string:S,match:S) time(from:X) time(from:A)
time(from:D) time(hour:N,minute:N,second:N) time(hour:N,minute:N,second:N,offset:U) cycle(repetitions:U)
years and months duration(from:D,to:D) years and months duration(from:A,to:A) cycle(repetitions:N,interval:Y)
fromAi(value:_,description:S) unknown(value:_)
"""
RELATIONS = (
    "before; after; meets; met by; overlaps; overlaps before; overlaps after; finishes; finished by; "
    "includes; during; starts; started by; coincides"
)
RELATED = ["point1:N,point2:N", "point:N,range:R", "range:R,point:N", "range1:R,range2:R", "point:D,range:R"]
SIGNATURES = [(name.strip(), parameters) for name, parameters in re.findall(r"([\w ]+)\((.*?)\)", FUNCTIONS)]
SIGNATURES += [(name, parameters) for name in RELATIONS.split("; ") for parameters in RELATED]

# `#` and a letter is a value of that type, `#_` of any, and `#=` of the same type as the hole before.
FORMS = (
    "#_ + #=; #_ + #_; #_ - #=; #_ - #_; #_ * #N; #N * #_; #_ / #N; #_ / #=; #N ** #N; -#_; #_ = #=; #_ != #_; "
    "#_ < #=; #_ >= #=; #_ <= #_; #A + #U; #A - #Y; #D + #U; #D - #U; #Y + #D; #T + #U; #N + #N * #N - #N; "
    "#B and #_; #_ or #B; #B or #B and #B; #N < #N and #B; if #_ then #N else #S; #_ between #= and #=; "
    "#N between #_ and #N; #_ in #_; #_ in #R; #_ in (#=, #_); #N in (< #N, #R); #_ in > #=; #N in #L and #B; "
    "#N in #R and #B; #N in (#N) or #B; #N in ? > #N; #_ in (? = #=); #_ in (#B); #L[#N]; #L[#_]; "
    "#L[item > #N]; #L[a = #N]; #L[even(item)]; #_[1]; #L.a; #C.a; #C.b.d; #_.year; #_.weekday; #_.hour; "
    "#_.second; #_.time offset; #_.timezone; #_.days; #_.months; #_.seconds; #_.minutes; "
    "#_ instance of number; #_ instance of Any; #_ instance of date and time; #_ instance of list; "
    "#_ instance of context; #_ instance of time; #_ instance of days and time duration; [#_, #_]; "
    "{a: #_, b: a}; {a: #N, a: #N}; {g: function(a) a + #N, r: g(#N)}.r; {g: function(a, b) a, r: g(b: #N, a: #_)}; "
    "{o: {g: function() #_}, r: o.g()}.r; for i in #L return i; for i in #_ return 1; for i in #N..3 return i; "
    "for i in #L, j in #L return [i, j]; for i in #L, j in [i] return j; for i in 1..3 return partial; "
    "some i in #L satisfies i > #N; every i in #L satisfies i; some i in #_ satisfies #_; @#X; #R; [#R]"
)
TOKEN = r'"(?:\\.|[^"])*"|[\w.]+|\S'
STRAY = ["(", ")", "[", "]", ",", "=", "<", "-", "and", "in", "if", "not", "?", "..", "x y", "// c\n", "/* c */"]


def value(random: Random, letter: str, depth: int) -> str:
    if depth > 0 and letter in ANY and random.random() < 0.2:
        inner = expression(random, depth - 1)
        return f"({inner})" if random.random() < 0.6 else inner
    return random.choice(VALUES[letter].split("; "))


def call(random: Random, depth: int) -> str:
    name, parameters = random.choice(SIGNATURES)
    is_named = random.random() < 0.1
    arguments = []
    for parameter in parameters.split(","):
        label, letter = parameter.split(":")
        if letter == "_" or random.random() < 0.12:
            letter = random.choice(ANY)
        arguments.append((f"{label}: " if is_named else "") + value(random, letter, depth))
    if random.random() < 0.04:
        arguments.pop()
    return f"{name}({', '.join(arguments)})"


def expression(random: Random, depth: int) -> str:
    if random.random() < 0.6:
        return call(random, depth)
    text, *holes = random.choice(FORMS.split("; ")).split("#")
    letter = "N"
    for hole in holes:
        letter = {"_": random.choice(ANY), "=": letter}.get(hole[0], hole[0])
        text += value(random, letter, depth) + hole[1:]
    return text


def question(random: Random) -> dict[str, Any]:
    text = expression(random, random.choice([0, 0, 1, 2]))
    is_damaged = random.random() < 0.1
    if is_damaged:
        start, end = random.choice([match.span() for match in re.finditer(TOKEN, text)])
        text = f"{text[:start]} {random.choice(['', *STRAY])} {text[random.choice([start, end]):]}"
    names = set(re.findall(r"\w+", text))
    variables = {name: it for name, it in VARIABLES.items() if name in names}
    return {"feel": text, "variables": variables, "is_damaged": is_damaged}
