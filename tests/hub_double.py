"""A loopback server with the part of the Hub's API that its clients need to push and load."""

import base64
import hashlib
import json
import math
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from card_metadata import find_metadata_errors
from huggingface_hub import constants

USER = "reader"
WRITE_TOKEN, READ_TOKEN = "token-that-writes", "token-that-reads"
LFS_SUFFIXES = (".safetensors", ".parquet", ".pt", ".pth", ".bin")
REPO = r"(?P<name>[^/]+/[^/]+?)"
API = rf"/api/(?P<repo_type>model|dataset)s/{REPO}"
WEB = rf"/(?:(?P<repo_type>dataset)s/)?{REPO}"


class HubError(Exception):
    """Its arguments are a status, the Hub's error code and optionally a message."""


@dataclass
class Repo:
    private: bool = True
    commits: list = field(default_factory=lambda: [{}])
    branches: dict = field(default_factory=lambda: {"main": 0})
    tags: dict = field(default_factory=dict)
    deleted_blob_ids: set = field(default_factory=set)

    def list_blobs(self):
        """Return the large files of all commits, which count against the quota, by SHA-256."""
        blobs = {
            compute_blob_id(content): (name, content)
            for files in self.commits
            for name, content in files.items()
            if name.endswith(LFS_SUFFIXES)
        }
        return {oid: blob for oid, blob in blobs.items() if oid not in self.deleted_blob_ids}

    def get_storage_bytes(self):
        return sum(len(content) for _, content in self.list_blobs().values())

    def sha(self, revision="main"):
        if not re.fullmatch("[0-9]{40}", revision) and revision not in self.branches:
            raise HubError(404, "RevisionNotFound")
        return f"{int(self.branches.get(revision, revision)):040}"

    def files(self, revision="main"):
        return self.commits[int(self.sha(revision))]


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs = {}, {}
        self.accepts = lambda files: True  # whether a commit that leaves these files succeeds
        self.quota_bytes = math.inf  # for the large files of each repository
        self.environment = {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": WRITE_TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "no_proxy": "127.0.0.1",
        }

    def model(self, name):
        return self.repos["model", f"{USER}/{name}"]

    def dataset(self, name):
        return self.repos["dataset", f"{USER}/{name}"]

    def add(self, repo_type, name, files=None, private=True):
        self.repos[repo_type, f"{USER}/{name}"] = Repo(private, [files or {}])


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.response_headers = {}
        try:
            status, reply = 200, self.route(urlsplit(self.path).path)
        except HubError as error:
            status, reply = error.args[0], {"error": error.args[-1]}
            reply["errors"] = [{"message": error.args[-1]}]
            self.response_headers["X-Error-Code"] = error.args[1]
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {**self.response_headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def log_message(self, *_):
        pass

    def route(self, path):
        routes = {
            "/api/repos/create": self.create,
            "/api/validate-yaml": self.validate_card,
            "/blobs/(?P<oid>.+)": self.store,
            f"{API}/preupload/(?P<revision>[^/]+)": self.preupload,
            f"{API}/commit/(?P<revision>[^/]+)": self.commit,
            f"{API}/refs": self.list_refs,
            f"{API}/lfs-files": self.list_blobs,
            f"{API}/lfs-files/batch": self.delete_blobs,
            f"{API}/branch/(?P<revision>[^/]+)": self.branch,
            f"{API}/tree/(?P<revision>[^/]+)(?:/(?P<directory>.*))?": self.tree,
            f"{API}(?:/revision/(?P<revision>[^/]+))?": self.info,
            rf"{WEB}\.git/info/lfs/objects/batch": self.batch,
            f"{WEB}/resolve/(?P<revision>[^/]+)/(?P<file>.+)": self.resolve,
        }
        for pattern, handler in routes.items():
            if match := re.fullmatch(pattern, path):
                parts = {key: unquote(value) for key, value in match.groupdict().items() if value}
                if "name" in parts:
                    self.name = parts.pop("name")
                    self.repo = self.server.repos.get((parts.pop("repo_type", "model"), self.name))
                    is_known = self.token in (WRITE_TOKEN, READ_TOKEN)
                    if not self.repo or (self.repo.private and not is_known):
                        raise HubError(404, "RepoNotFound")
                return handler(**parts)
        raise HubError(404, "EntryNotFound")

    def require_write_access(self):
        if self.token != WRITE_TOKEN:
            raise HubError(403 if self.token == READ_TOKEN else 401, "NotAllowed")

    def create(self):
        self.require_write_access()
        request = json.loads(self.body)
        repo_type, name = (
            request.get("type", "model"),
            f"{request['organization'] or USER}/{request['name']}",
        )
        self.server.repos.setdefault(
            (repo_type, name), Repo(request.get("visibility") == "private")
        )
        return {"url": f"{self.server.url}/{'datasets/' * (repo_type == 'dataset')}{name}"}

    def validate_card(self):
        if errors := find_metadata_errors(json.loads(self.body)["content"]):
            raise HubError(400, "InvalidMetadata", "; ".join(errors))
        return {}

    def list_refs(self):
        refs = {"branches": self.repo.branches, "tags": self.repo.tags, "converts": {}}
        return {
            ref_type: [
                {"name": name, "ref": name, "targetCommit": f"{index:040}"}
                for name, index in indices.items()
            ]
            for ref_type, indices in refs.items()
        }

    def list_blobs(self):
        common_fields = {"oid": "0", "pushedAt": "2027-01-01T00:00:00.000Z"}
        return [
            {"fileOid": oid, "filename": name, "size": len(content), **common_fields}
            for oid, (name, content) in self.repo.list_blobs().items()
        ]

    def delete_blobs(self):
        self.require_write_access()
        deletions = json.loads(self.body)["deletions"]
        if deletions["rewriteHistory"]:
            raise HubError(400, "HistoryRewriteNotSupported")
        self.repo.deleted_blob_ids.update(deletions["sha"])
        return {}

    def branch(self, revision):
        self.require_write_access()
        self.repo.branches.setdefault(revision, self.repo.branches["main"])
        return {}

    def preupload(self, revision):
        self.require_write_access()
        self.repo.sha(revision)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(LFS_SUFFIXES) else "regular" for path in paths}
        return {
            "files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]
        }

    def batch(self):
        self.require_write_access()
        blobs = json.loads(self.body)["objects"]
        upload_bytes = sum(blob["size"] for blob in blobs)
        if self.repo.get_storage_bytes() + upload_bytes > self.server.quota_bytes:
            raise HubError(403, "Forbidden", "Private repository storage limit reached")
        for blob in blobs:
            blob["actions"] = {"upload": {"href": f"{self.server.url}/blobs/{blob['oid']}"}}
        return {"objects": blobs}

    def store(self, oid):
        self.server.blobs[oid] = self.body
        return {}

    def commit(self, revision):
        self.require_write_access()
        files = dict(self.repo.files(revision))
        for line in map(json.loads, self.body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
                self.repo.deleted_blob_ids.discard(value["oid"])
            elif key == "deletedFile" and files.pop(value["path"], None) is None:
                raise HubError(404, "EntryNotFound")
        if not self.server.accepts(files):
            raise HubError(507, "CommitFailed")
        self.repo.branches[revision] = len(self.repo.commits)
        self.repo.commits.append(files)
        sha = self.repo.sha(revision)
        url = f"{self.server.url}/{self.name}/commit/{sha}"
        return {"commitUrl": url, "commitOid": sha, "pullRequestUrl": None}

    def info(self, revision="main"):
        return {
            "id": self.name,
            "private": self.repo.private,
            "sha": self.repo.sha(revision),
            "siblings": [{"rfilename": name} for name in self.repo.files(revision)],
        }

    def tree(self, revision, directory=""):
        prefix, entries = f"{directory}/" if directory else "", {}
        is_recursive = "recursive=true" in self.path.lower()
        for name, content in self.repo.files(revision).items():
            if name.startswith(prefix):
                child = prefix + name.removeprefix(prefix).partition("/")[0]
                if child != name:
                    entries[child] = {"type": "directory", "oid": "0"}
                if child == name or is_recursive:
                    entries[name] = {"type": "file", "oid": "0", "size": len(content)}
                    if name.endswith(LFS_SUFFIXES):
                        blob = {"oid": compute_blob_id(content), "size": len(content)}
                        entries[name]["lfs"] = blob | {"pointerSize": 0}
        if directory and not entries:
            raise HubError(404, "EntryNotFound")
        return [{"path": name, **entry} for name, entry in entries.items()]

    def resolve(self, revision, file):
        self.response_headers["X-Repo-Commit"] = self.repo.sha(revision)
        if (content := self.repo.files(revision).get(file)) is None:
            raise HubError(404, "EntryNotFound")
        if compute_blob_id(content) in self.repo.deleted_blob_ids:
            raise HubError(404, "EntryNotFound")
        self.response_headers["ETag"] = f'"{compute_blob_id(content)}"'
        return content


def compute_blob_id(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture(name="hub")
def serve_hub(monkeypatch):
    """A running double, which this process and its children use as the Hub."""
    with Hub() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        files = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
