# An ordinary CUDA build, with the rule that gives it AMD code.
#
#     PKG_CONFIG_PATH=PTX2GCN_FOLDER/lib/pkgconfig make run
ARCHS ?= gfx942,gfx1100
PTX2GCN := $(shell pkg-config --variable=compiler ptx2gcn)
PTX2GCN_RUN := $(shell pkg-config --variable=launcher ptx2gcn)
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))..

app.amd: app
	$(PTX2GCN) --arch=$(ARCHS) $< -o $@

app: app.cu
	nvcc -cudart shared $(NVCCFLAGS) $< -o $@

run: app.amd
	$(PTX2GCN_RUN) ./$<

clean:
	$(RM) app app.amd

.PHONY: run clean
