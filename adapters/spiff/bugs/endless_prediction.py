"""A process cannot be started, if a task in it leads straight back to itself."""

from show import flows, show

show(f"""<userTask id="a"/>{flows("start a a")}""", {"a": 1}, complete="a")
