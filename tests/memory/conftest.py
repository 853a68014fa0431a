import pytest


class Memory:
    """The memory routes of a running server."""

    def __init__(self, server):
        self.server = server
        self.http = server.http

    def save(self, text, **fields):
        response = self.http.post("/v1/rag/remember", json={"text": text, **fields})
        assert response.status_code == 200, response.text
        return response.json()["chunk"]["id"]

    def correct(self, question, answer, **fields):
        body = {"question": question, "wrong_answer": "It is unknowable.", "correct_answer": answer, **fields}
        response = self.http.post("/v1/rag/correction", json=body)
        assert response.status_code == 200, response.text
        return response.json()["chunk"]["id"]

    def texts(self, **params):
        return [row["text"] for row in self.http.get("/v1/rag/memory", params=params).json()["data"]]

    def found(self, query, **fields):
        response = self.http.post("/v1/rag/search", json={"query": query, "collection": ["memory"], **fields})
        assert response.status_code == 200, response.text
        return [result["chunk"]["text"] for result in response.json()["results"]]

    def say(self, message, **fields):
        return self.server.ask(message, **fields)["choices"][0]["message"]["content"]

    def crowd(self):
        """Enough memories that a turn no longer gets them all."""
        for number in range(14):
            self.save(f"Shelf {number} holds spare parts")


@pytest.fixture
def remembering(serve):
    return lambda config=None: Memory(serve(config))


@pytest.fixture
def memory(remembering):
    return remembering()
