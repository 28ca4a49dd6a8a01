"""Real kubeadm nodes in namespaces: `make test-nodes`. See docs/node-lab.md."""
