"""The service's pages, in a browser."""

import pytest

from support import loops
from support.service import serving

pytestmark = pytest.mark.slow


def test_a_browser_is_led_to_the_report_and_asked_again_until_its_token_is_right(browser, tmp_path):
    with serving(tmp_path / "evidence.db") as service, browser.new_context() as context:
        service.ledger.append_many(loops.complete_loop("fix-login"))
        page, fetched, messages = context.new_page(), [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        # None stands for Cancel.
        typed = ["evl_wrong", service.token("bot", "agent"), service.token("team", "read", runs=["x"]), None]
        typed.append(service.token("analyst", "read"))

        page.goto(service.url)
        page.get_by_role("link", name="The routes").click()
        assert page.get_by_role("heading", name="GET /v1/runs/{run}/gate").is_visible()
        assert (page.locator("script").count(), messages) == (0, [])
        page.go_back()

        def type_next(prompt):
            given = {"response": "ProvideCredentials", "username": "me", "password": typed.pop(0)}
            answer = given if given["password"] else {"response": "CancelAuth"}
            tools.send(
                "Fetch.continueWithAuth", {"requestId": prompt["requestId"], "authChallengeResponse": answer}
            )

        tools = context.new_cdp_session(page)
        tools.on("Fetch.authRequired", type_next)
        tools.on(
            "Fetch.requestPaused",
            lambda one: tools.send("Fetch.continueRequest", {"requestId": one["requestId"]}),
        )
        tools.send("Fetch.enable", {"handleAuthRequests": True})
        assert page.get_by_role("link", name="The report").get_attribute("href") == "report"
        page.goto(f"{service.url}/report/?status=complete#run?name=fix-login")
        page.get_by_text("needs a token with the read scope").wait_for()
        assert len(typed) == 1
        page.get_by_role("link", name="Try again").click()
        page.get_by_role("heading", name="fix-login").wait_for()
        assert page.url == f"{service.url}/report?status=complete#run?name=fix-login"
        assert [url for url in fetched if not url.startswith(service.url)] == []
