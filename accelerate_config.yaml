# accelerate launch --config_file accelerate_config.yaml [--num_processes GPUS] train.py
# With fewer GPUs than processes, the surplus processes exit. With none, they share the cores.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
machine_rank: 0
num_processes: 2
gpu_ids: all
mixed_precision: bf16 # where the device lacks it: fp16 on a GPU, fp32 on a CPU
rdzv_backend: static
same_network: true
use_cpu: false
