"""The demo's scenarios and its API server, held against the real servers."""

import asyncio

import pytest

from app.demo import running
from tests.lab.client import MERGE_PATCH, ApiError, Client
from tests.lab.scene import staged
from tests.support.demo_session import verdict, watched

# Both flavours, both ends of a Machine's life, and a dead endpoint.
COMPARED = ("etcd-join-timeout", "etcd-portforward-blocked", "kube-vip-lost", "drain-blocked")


@pytest.mark.parametrize("compared", [COMPARED[-1:], pytest.param(COMPARED[:-1], marks=pytest.mark.slow)])
@pytest.mark.slow
async def test_the_same_cluster_gives_the_same_diagnosis_as_v1beta1_and_as_v1beta2(lab, compared):
    verdicts = {}
    for api in ("v1beta2", "v1beta1"):
        for name in compared:
            with staged(lab, name, api=api, ssh=name == "etcd-join-timeout") as scene:
                async with watched(scene) as session:
                    view = session.views[scene.key]
            assert view.snapshot.cluster.api_version == f"cluster.x-k8s.io/{api}"
            verdicts[name, api] = verdict(view)
    for name in compared:
        assert verdicts[name, "v1beta1"] == verdicts[name, "v1beta2"]
        assert [finding[:2] for finding in verdicts[name, "v1beta1"]["findings"]] == [(name, "confirmed")]


DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
JSON_PATCH = "application/json-patch+json"


def deployment(name, tier):
    containers = [{"name": "a", "image": "a:1"}, {"name": "b", "image": "b:1"}]
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}}
    spec = {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template}
    metadata = {"name": name, "labels": {"tier": tier}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def gist(reply):
    if "items" in reply:
        return [gist(item) for item in reply["items"]], bool(reply["metadata"].get("continue"))
    containers = reply["spec"].get("template", {}).get("spec", {}).get("containers", [])
    metadata = reply["metadata"]
    images = [container["image"] for container in containers]
    return (
        metadata["name"],
        metadata.get("labels"),
        metadata.get("generation"),
        reply["spec"].get("replicas"),
        images,
    )


def conversation(client: Client):
    heard = []

    def say(method, path, body=None, content_type="application/json"):
        try:
            reply = client.request(method, DEPLOYMENTS + path, body, content_type)
        except ApiError as error:
            return heard.append((method, path, error.status))
        heard.append((method, path.partition("continue")[0], method == "DELETE" or gist(reply)))
        return reply

    first = say("POST", "", deployment("one", "front"))["metadata"]
    say("POST", "", deployment("one", "front"))
    say("POST", "?dryRun=All", deployment("ghost", "back"))
    say("POST", "", deployment("two", "back"))
    say("GET", f"?limit=1&continue={say('GET', '?limit=1')['metadata']['continue']}")
    for selector in ("tier%3Dback", "tier!%3Dback", "tier+in+(front,side),!other", "tier+in+("):
        say("GET", f"?labelSelector={selector}")
    say("GET", "?fieldSelector=metadata.name%3Dtwo")
    image = {"spec": {"template": {"spec": {"containers": [{"name": "b", "image": "b:2"}]}}}}
    say("PATCH", "/one?dryRun=All", image, MERGE_PATCH)
    say("PATCH", "/one", image, MERGE_PATCH)
    say("PATCH", "/one", {"metadata": {"resourceVersion": first["resourceVersion"]}}, MERGE_PATCH)
    for uid in ("another", first["uid"]):
        test = {"op": "test", "path": "/metadata/uid", "value": uid}
        say("PATCH", "/one", [test, {"op": "add", "path": "/metadata/labels/a~1b", "value": "c"}], JSON_PATCH)
    say("PATCH", "/one", [{"op": "test", "path": "/metadata/labels/absent", "value": None}], JSON_PATCH)
    say("PATCH", "/one", [{"op": "remove", "path": "/metadata/labels/absent"}], JSON_PATCH)
    say("PATCH", "/one", {}, "text/plain")
    say("PATCH", "/one/scale", {"spec": {"replicas": 0}}, MERGE_PATCH)
    say("DELETE", "/two", {"preconditions": {"uid": "another"}})
    say("DELETE", "/two")
    say("GET", "/two")
    events = client.request(
        "GET", f"{DEPLOYMENTS}?watch=true&timeoutSeconds=1&resourceVersion={first['resourceVersion']}"
    )
    heard.extend((event["type"], gist(event["object"])) for event in events)
    return heard


async def test_the_demos_api_server_answers_as_the_real_one_does(lab):
    async with running("paused", at_stall=True, fleet=False) as demo:
        host, port = demo.settings.access.redirect((demo.play.cluster.endpoint, 6443))
        simulated = await asyncio.to_thread(
            conversation, Client.certified(host, port, demo.workload.authority)
        )
    assert simulated == conversation(lab.workload.admin)
