"""A roster decides who is in a class, and so what a rule of that class has learned."""

from tests.api import ok
from tests.running import eventually


def test_a_new_roster_refits_the_rules_of_a_class_and_no_others(fortnight):
    def put_roster(*engineers):
        classes = dict.fromkeys(engineers, "engineer")
        fortnight.settle(ok(fortnight.request("PUT", "/roster", {"classes": classes})))

    def model(rule):
        return ok(fortnight.request("GET", f"/rules/{rule}"))["state"]["model"]

    put_roster("p0")
    fortnight.rule("theirs", "baseline", metric="visits", alpha=3, **{"class": "engineer"})
    fortnight.train(0, 13)
    put_roster("p0", "p1")
    eventually(lambda: model("theirs") == 2)
    assert model("z:burst") == 1
