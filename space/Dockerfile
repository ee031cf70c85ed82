FROM python:3.15-slim
# The CPU build of torch is gigabytes smaller than the default one.
RUN pip install --no-cache-dir torch --index-url https://download.pytorch.org/whl/cpu
COPY *.whl /wheels/
RUN pip install --no-cache-dir "$(ls /wheels/*.whl)[app]"
# Spaces run as user 1000.
RUN useradd --create-home --uid 1000 user
USER user
WORKDIR /home/user
CMD ["likeability", "app", "--host", "0.0.0.0", "--port", "7860"]
