"""A WebKitGTK window for WebDriver to drive, run by the system's Python: webkit_window.py FOLDER.

WebKit's own MiniBrowser is always a private window under WebDriver, where IndexedDB refuses
photos. This one keeps its storage in FOLDER/profile, and saves downloads in FOLDER.
"""

import sys
from pathlib import Path

import gi

gi.require_version("WebKit2", "4.1")
from gi.repository import Gtk, WebKit2  # noqa: E402

folder = Path(sys.argv[1])
profile = str(folder / "profile")
storage = WebKit2.WebsiteDataManager(base_data_directory=profile, base_cache_directory=profile)
context = WebKit2.WebContext(website_data_manager=storage)
view = WebKit2.WebView(web_context=context, is_controlled_by_automation=True)


def start_session(_, session):
    application = WebKit2.ApplicationInfo()
    application.set_name("MiniBrowser")  # The name that Selenium asks for.
    session.set_application_info(application)
    session.connect("create-web-view", lambda _: view)


def save_download(download, name):
    download.set_destination((folder / name).as_uri())
    return True


context.set_automation_allowed(True)
context.connect("automation-started", start_session)
context.connect("download-started", lambda _, it: it.connect("decide-destination", save_download))
window = Gtk.Window(default_width=1000, default_height=900, child=view)
window.show_all()
view.load_uri("about:blank")
view.connect("close", Gtk.main_quit)
Gtk.main()
