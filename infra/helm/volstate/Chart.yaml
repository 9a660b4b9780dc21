apiVersion: v2
name: volstate
description: Finds stuck Kubernetes volumes by running each one as a statechart
type: application
version: 0.2.0
appVersion: 0.2.0
