"""Uses the client that openapi-python-client has written into ./client.

Arguments: the server's address and the operator's token.
"""

import sys

from client import AuthenticatedClient, models
from client.api.default import (
    add_token,
    get_plugin_for_user,
    grant_for_user,
    install_plugin,
    invoke_for_user,
    list_calls_for_user,
    list_users,
    put_user,
)
from client.types import File

url, token = sys.argv[1:]
operator = AuthenticatedClient(url, token)
with open("relay.zip", "rb") as package:
    assert install_plugin.sync(client=operator, body=File(package), shared=True).shared

change = models.UserChange(time_zone="Asia/Tokyo", limits=models.LimitChange(calls=3))
assert put_user.sync("auth0|ada", client=operator, body=change).limits.calls == 3
assert [user.id for user in list_users.sync(client=operator).items] == ["auth0|ada"]
made = add_token.sync("auth0|ada", client=operator, body=models.TokenRequest(expires_in=3600))
assert made.expires_at > made.created_at

ada = AuthenticatedClient(url, made.token)
grant_for_user.sync("auth0|ada", "relay", "storage.private", client=ada)
assert get_plugin_for_user.sync("auth0|ada", "relay", client=ada).capabilities[0].state == "granted"
call = models.Invocation(target="relay", text='>{"api": "storage", "operation": "keys"}')
output = invoke_for_user.sync("auth0|ada", client=ada, body=call)
assert isinstance(output, models.TextOutput), output
[record] = list_calls_for_user.sync("auth0|ada", client=ada).items
assert (record.outcome, record.host_calls[0].function) == ("ok", "storage.keys")

refusal = list_users.sync(client=ada)
assert isinstance(refusal, models.Error), refusal
assert refusal.error.code == "forbidden"
