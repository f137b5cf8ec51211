NVCC ?= nvcc
ARCH ?= native

sort_and_reduce: main.cu
	$(NVCC) -O2 -arch=$(ARCH) $< -o $@
