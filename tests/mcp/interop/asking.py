"""What asking.mjs does, with the official Python client."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


def transport(server):
    if "url" not in server:
        return StdioServerParameters(**server)
    headers = {"Authorization": f"Bearer {server['token']}"}
    http = httpx2.AsyncClient(headers=headers, timeout=240)
    return streamable_http_client(server["url"], http_client=http)


async def main(server, mode, calls):
    questions, results = [], []

    async def answer(_context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"answer": "once"})

    async with Client(transport(server), mode=mode, elicitation_callback=answer) as client:
        await client.list_tools()
        for call in calls:
            result = await client.call_tool(**call)
            results.append(result.model_dump(mode="json", by_alias=True))
    json.dump({"questions": questions, "results": results}, sys.stdout)


asyncio.run(main(**json.loads(sys.argv[1])))
