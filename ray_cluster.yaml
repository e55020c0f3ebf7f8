# A head and up to eight GPU workers on AWS. Run `ray up` from this folder. docs/cluster.md has the
# commands, and the form for machines of your own. First fill in the three values marked FILL_IN.
cluster_name: style-harness
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
  # Run `ray up` from inside the VPC, or over a VPN.
  use_internal_ips: true

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    # The head keeps the store and runs the driver. It takes no actors.
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      # Fill this in: Ray's default image, Ubuntu 18.04, is too old for our torch. This prints the
      # id of AWS's Deep Learning Base image, which is Ubuntu 24.04 with NVIDIA's driver:
      #   aws ssm get-parameter --region us-west-2 --query Parameter.Value --output text --name \
      #     /aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      ImageId: &image FILL_IN_THE_IMAGE_ID
      # Without these two, every node gets a public address, and port 22 is open to everyone.
      # A subnet that gives no public addresses, and has a NAT gateway for packages and models:
      SubnetIds: [&subnet FILL_IN_A_SUBNET]
      # A group that admits its own members, and port 22 from your network:
      SecurityGroupIds: [&group FILL_IN_A_SECURITY_GROUP]
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 8, GPU: 1}
    node_config:
      InstanceType: g5.2xlarge
      ImageId: *image
      SubnetIds: [*subnet]
      SecurityGroupIds: [*group]
      BlockDeviceMappings: *disk

file_mounts:
  ~/style-harness/pyproject.toml: pyproject.toml
  ~/style-harness/.python-version: .python-version
  ~/style-harness/README.md: README.md
  ~/style-harness/harness: harness
  ~/style-harness/systems: systems
  ~/style-harness/tasks: tasks
rsync_exclude: ["**/__pycache__"]

# The head picks the libraries' versions, and a worker that starts days later gets the same ones.
cluster_synced_files: [~/versions.txt]

# These replace the launcher's own, which would install another Ray.
setup_commands:
  # The image's Python is too old, so it serves only to install uv, which fetches ours.
  - test -x ~/venv/bin/uv || (sudo apt-get update &&
    sudo apt-get -o DPkg::Lock::Timeout=600 install -y python3-venv &&
    python3 -m venv ~/uv && ~/uv/bin/pip install uv &&
    ~/uv/bin/uv venv --clear --python "$(cat ~/style-harness/.python-version)" ~/venv &&
    ln -s ~/uv/bin/uv ~/venv/bin/uv)
  - >-
    grep -q RAY_AUTH_MODE ~/.bashrc ||
    echo 'export PATH=~/venv/bin:$PATH RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9' >> ~/.bashrc
head_setup_commands:
  - uv pip install --python ~/venv --editable "$HOME/style-harness[cluster]" boto3
  - uv pip freeze --python ~/venv --exclude-editable > ~/versions.txt
worker_setup_commands:
  - uv pip install --python ~/venv --no-deps -r ~/versions.txt --editable ~/style-harness

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_AUTH_MODE=token ray start --head --port=6379 --disable-usage-stats
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; RAY_AUTH_MODE=token ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
