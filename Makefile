# Every target works in a fresh clone: scripts/tools.sh finds or fetches the programs that it needs.
BIN := .tools/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# For image, images, deploy and undeploy. docs/install.md explains them.
FUNCTION ?=
REGISTRY ?= dev.local
ifndef TAG
TAG := $(shell date -u +%Y%m%d%H%M%S)
endif
BASE_IMAGE ?=
BUILD ?= docker build
PUBLISH ?= $(if $(filter dev.local,$(REGISTRY)),kind load docker-image,docker push)
FLAGS ?=

# For test-e2e and bench. docs/end-to-end.md and docs/performance.md list the parts.
PART ?=

COMPONENTS = $(or $(FUNCTION),bridge $(patsubst functions/%/,%,$(dir $(wildcard functions/*/definition.ts))))
ONE_IMAGE = $(REGISTRY)/neutron-functions:$(TAG)
BUILD_IMAGE = $(BUILD) $(addprefix --build-arg BASE_IMAGE=,$(BASE_IMAGE))
MANIFESTS = $(BIN)/node cli/main.ts manifests $(addprefix --only ,$(FUNCTION)) $(FLAGS)
VITEST = $(BIN)/node node_modules/.bin/vitest run

# The files of test/integration that only test-all runs, which keeps test to a few minutes on two cores.
SLOW_TESTS := adoption argocd bundles causes cli cli-memory cluster fields gitops manifests options
SLOW_TESTS += options-bare-cluster ovn-repair-mishaps ovn-suspended package permissions plan
SLOW_TESTS += plan-pull-request restore retention schema-guard target-clusters upgrade-edits
SLOW_TESTS += admission-stored cluster-policies managed-database user-config
SLOW_TESTS += cli-upgrade upgrade-policy upgrade-policy-failures
SLOW_TESTS += examples tutorial
SLOW_TESTS += check function-down
SLOW_TESTS += borrowed-rights caller-token function-writes
SLOW_TESTS += cli-overview ovn-audit ovn-audit-program ovn-targeted-repair
SLOW_TESTS += chart chart-release version
SLOW_TESTS += checkpoint

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help demo dev build generate lint check test test-all test-faults test-knative test-e2e bench
.PHONY: install run package image images deploy undeploy node kubectl cluster-tools database-servers promtool argocd helm

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: build cluster-tools ## Install, upgrade and delete a Neutron on an embedded cluster
	@scripts/tools.sh mariadbd ovsdb-server || echo 'The demo will leave out the audit.'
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

check: lint ## Lint, and run the unit tests
	$(VITEST) --project unit

test: check build cluster-tools database-servers promtool ## Check, build, and run the integration tests but for the slow ones
	$(VITEST) --project audit captures cli
	$(VITEST) --project integration $(SLOW_TESTS:%=--exclude test/integration/%.test.ts)

test-all: check build cluster-tools database-servers promtool argocd helm ## Run those, the slow ones, the hand-over from each release and the fault campaign
	$(VITEST) --project audit
	$(VITEST) --project integration
	$(VITEST) --project hand-over
	FAULTS=all $(VITEST) --project faults

test-faults: build cluster-tools ## Run the whole fault campaign
	FAULTS=all $(VITEST) --project faults

test-knative: node_modules/.installed kubectl ## Deploy to the cluster of KUBECONFIG, which needs Knative Serving, and upgrade a Neutron
	REGISTRY='$(REGISTRY)' BUILD='$(BUILD)' PUBLISH='$(PUBLISH)' BASE_IMAGE='$(BASE_IMAGE)' \
	  $(VITEST) --config test/knative/vitest.config.ts

test-e2e: build ## Run real Neutron and OVN on a real node, or only PART=packets; needs Linux and root
	@$(BIN)/node test/e2e/main.ts $(addprefix --part=,$(PART))

bench: build cluster-tools database-servers ## Measure starts, reaction, restarts, CPU, scale and the audit, or only PART=audit
	@$(BIN)/node test/bench/main.ts $(addprefix --only ,$(PART))

install: kubectl ## Apply the CRDs and admission policies to the cluster of KUBECONFIG
	$(BIN)/kubectl apply --server-side -k knative/crds
	$(BIN)/kubectl apply --server-side -k knative/admission
	$(BIN)/kubectl kustomize knative/crds | $(BIN)/kubectl wait --for=condition=Established --timeout=60s -f -

run: build ## Run the bridge and all functions on this machine against KUBECONFIG
	@$(BIN)/node dist/kubectl-neutron.cjs run

package: build helm ## Pack the chart for the image in REGISTRY, the plugin and a list of npm packages into dist/release/
	rm -rf dist/chart dist/release && mkdir dist/release && cp -R knative/chart dist/chart
	sed 's|repository: dev.local/|repository: $(REGISTRY)/|' knative/chart/values.yaml >dist/chart/values.yaml
	$(BIN)/npm pack --ignore-scripts --silent --pack-destination dist/release
	cd dist/release && plugin=$$(ls) && mv $$plugin kubectl-neutron-$${plugin#neutron-functions-}
	$(BIN)/helm package dist/chart --destination dist/release
	$(BIN)/npm sbom --package-lock-only --sbom-format spdx >dist/release/npm.spdx.json

image: build ## Build and publish the one image that holds every component
	$(BUILD_IMAGE) -t $(ONE_IMAGE) .
	$(PUBLISH) $(ONE_IMAGE)

images: $(if $(FUNCTION),build,image) ## Also an image for each component, or only that of FUNCTION=gate
	@set -e; for name in $(COMPONENTS); do \
	  image=$(REGISTRY)/neutron-$$name:$(TAG); \
	  if [ $$name = bridge ]; then bundle=$$name; else bundle=functions/$$name; fi; \
	  $(BUILD_IMAGE) --build-arg BUNDLE=$$bundle -t $$image .; \
	  $(PUBLISH) $$image; \
	done

deploy: $(if $(FUNCTION),images,image) kubectl ## Deploy the one image, or FUNCTION=gate from its own, to the cluster of KUBECONFIG
	$(MANIFESTS) --image '$(if $(FUNCTION),$(REGISTRY)/neutron-{name}:$(TAG),$(ONE_IMAGE))' >dist/deploy.yaml
	$(BIN)/kubectl apply --server-side -f dist/deploy.yaml

undeploy: node_modules/.installed kubectl ## Remove the operator, or one FUNCTION. CRDs, namespaces and Neutrons stay
	@mkdir -p dist
	$(MANIFESTS) --no-crds --no-namespaces >dist/undeploy.yaml
	$(BIN)/kubectl delete --ignore-not-found -f dist/undeploy.yaml

node kubectl promtool argocd helm:
	@scripts/tools.sh $@

cluster-tools: kubectl
	@scripts/tools.sh etcd kube-apiserver kube-controller-manager

database-servers:
	@scripts/tools.sh mariadbd ovsdb-server

node_modules/.installed: package-lock.json | node
	$(BIN)/npm ci --ignore-scripts --no-audit --no-fund
	@touch $@
