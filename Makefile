# Every target works in a fresh clone: scripts/tools.sh finds or fetches the programs that it needs.
BIN := .tools/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help demo dev build generate lint test install run node kubectl cluster-tools promtool

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: build cluster-tools ## Install, upgrade and delete a Neutron on an embedded cluster
	@$(BIN)/node test/demo/demo.ts

dev: build cluster-tools ## Leave that cluster running, with an example applied
	@$(BIN)/node test/demo/dev.ts

build: node_modules/.installed ## Bundle the functions, the bridge and the CLI into dist/
	@$(BIN)/node scripts/build.ts

generate: node_modules/.installed ## Rewrite the generated manifests and reference pages
	@$(BIN)/node scripts/generate.ts

lint: node_modules/.installed ## Check formatting, lint rules and types
	$(BIN)/npm run lint
	$(BIN)/npm run types

test: lint build cluster-tools promtool ## Lint, build, and run the unit and integration tests
	$(BIN)/node node_modules/.bin/vitest run --project unit --project integration

install: kubectl ## Apply the CRDs and admission policies to the cluster of KUBECONFIG
	$(BIN)/kubectl apply --server-side -k knative/crds
	$(BIN)/kubectl apply --server-side -k knative/admission
	$(BIN)/kubectl kustomize knative/crds | $(BIN)/kubectl wait --for=condition=Established --timeout=60s -f -

run: build ## Run the bridge and all functions on this machine against KUBECONFIG
	@$(BIN)/node dist/kubectl-neutron.cjs run

node kubectl promtool:
	@scripts/tools.sh $@

cluster-tools: kubectl
	@scripts/tools.sh etcd kube-apiserver kube-controller-manager

node_modules/.installed: package-lock.json | node
	$(BIN)/npm ci --no-audit --no-fund
	@touch $@
