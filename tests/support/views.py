"""Views and sessions of a built cluster."""

from datetime import timedelta

from app.config.settings import Settings
from app.session.session import Mode, Session
from collectors.feed import Feed
from collectors.store.updates import SourceChanged
from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.model.sources import Source, SourceState
from diagnosis.patterns import built_in
from diagnosis.view import View
from tests.support.build import CAPI, NEW, NOW, OLD, Shop, say


def view_of(shop, patterns=None, later=0, grace=None):
    snapshot = shop.snapshot()
    rules = Rules(built_in() if patterns is None else tuple(patterns), grace)
    diagnosis = diagnose(snapshot, Memory(), NOW + timedelta(minutes=later), rules)
    assert not diagnosis.errors
    return View(snapshot, diagnosis)


def upgraded(minutes=600):
    """Its control plane finished that long ago, and its pool has not been touched."""
    shop = Shop(control_planes=0)
    shop.kcp["spec"] = {"version": NEW, "replicas": 3}
    shop.kcp["status"] = {"readyReplicas": 3}
    shop.control_planes = [shop.running(f"shop-cp-new{n}", minutes + 20 - 10 * n, NEW) for n in range(3)]
    say(shop.kcp, "MachinesSpecUpToDate", True, minutes=minutes)
    return shop


def add_pool(shop, name, old, new=(), version=NEW, surge=1):
    """`new` has the ages of its new Machines in minutes. The last `surge` of them are still extra."""
    pool = shop.add(f"{CAPI}/v1beta1", "MachineDeployment", name)
    strategy = {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": 0}}
    replicas = old + max(0, len(new) - surge)
    pool["spec"] = {"replicas": replicas, "strategy": strategy, "template": {"spec": {"version": version}}}
    machines = [shop.running(f"{name}-old{n}", version=OLD) for n in range(old)]
    machines += [shop.running(f"{name}-new{n}", age, NEW) for n, age in enumerate(new)]
    for machine in machines:
        machine["metadata"]["labels"][f"{CAPI}/deployment-name"] = name
    return pool


def remove(shop, *items):
    shop.objects = [item for item in shop.objects if not any(item is gone for gone in items)]


def session_of(shop, mode=Mode.LIVE, **settings):
    session = Session(shop.store(), Feed(), Rules(built_in()), Settings(**settings), mode)
    become(session, shop)
    return session


def become(session, shop):
    """Puts the cluster's present objects in place of what the session had, and diagnoses."""
    clock, session.store = session.store.clock, shop.store()
    session.store.clock = clock
    session.store.apply(SourceChanged(None, Source("management", SourceState.LIVE)))
    session.step(everything=True)
