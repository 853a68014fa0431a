// Asks a real model through both of the official SDK's APIs, and prints what it got.
import OpenAI from "openai";

const client = new OpenAI();
const request = { model: process.argv[2], temperature: 0 };
const question = "How do I restore a backup?";
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const tools = [{ type: "function", name: "get_weather", description: "The weather in a city.", parameters }];
const got = { deltas: "" };

const messages = [{ role: "user", content: question }];
got.chat = (await client.chat.completions.create({ ...request, messages })).choices[0].message.content;

const stream = client.responses.stream({ ...request, input: question });
stream.on("response.output_text.delta", (event) => (got.deltas += event.delta));
const answer = await stream.finalResponse();
got.cited = answer.output.at(-1).content[0].annotations.map((note) => note.filename);

const asking = client.responses.stream({ ...request, tools, input: "What is the weather in Oslo?" });
const called = await asking.finalResponse();
const call = called.output.find((item) => item.type === "function_call");
got.arguments = JSON.parse(call.arguments);

const input = [{ type: "function_call_output", call_id: call.call_id, output: "Snow, -17 degrees" }];
got.weather = (await client.responses.create({ ...request, tools, input, previous_response_id: called.id }))
  .output_text;

console.log(JSON.stringify(got));
