"""The dashboard's files. They hold no data, and so need no token."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parents[2] / "ui" / "static"

files = StaticFiles(directory=FOLDER, check_dir=False)
router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def dashboard() -> FileResponse:
    return FileResponse(FOLDER / "index.html")
