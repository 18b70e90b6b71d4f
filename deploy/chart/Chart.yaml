apiVersion: v2
name: latentsweep
description: A coordinator and workers that measure how many samples a learner needs
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.26.0-0"
