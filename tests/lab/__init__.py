"""Real kube-apiserver, etcd and sshd on loopback. Start from the `lab` fixture in fixtures.py."""
