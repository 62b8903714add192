// Stands in for a render farm's API: the frames that each shot has waiting, as JSON Lines.
for (let id = 0; id < 25; id++) console.log(JSON.stringify({ id, queue: ((id * 7) % 11) * 24 }));
