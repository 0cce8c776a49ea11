"""The entry point of a Hugging Face Space: `satquery serve`, with the config file that SATQUERY_CONFIG names."""

# Every analysis worker imports this file again, and must not load Gradio.
if __name__ == "__main__":
    import os

    from satquery.config import load_config
    from satquery.ui.folder import server_folder

    with server_folder():
        from satquery.ui.server import run_app
        from satquery.ui.zerogpu import keep_to_cpu

        run_app(keep_to_cpu(load_config(os.environ.get("SATQUERY_CONFIG") or None)))
