// Plays a game and streams analysis through Sabaki's controller. Arguments: the engine's command.
const assert = require('node:assert')
const {Controller} = require('@sabaki/gtp')

async function main() {
  const controller = new Controller(process.argv[2], process.argv.slice(3))
  controller.start()
  const ask = async (line, subscriber) => {
    const [name, ...args] = line.split(' ')
    const response = await controller.sendCommand({name, args}, subscriber)
    assert(!response.error, `${line}: ${response.content}`)
    return response.content
  }
  assert((await ask('list_commands')).split('\n').includes('genmove_analyze'))
  await ask('boardsize 9')

  let reports = 0
  await ask('analyze B 5', ({line}) => {
    if (!line.startsWith('info ')) return
    assert.match(line, /^info move [A-J]\d visits \d+ .*winrate \d\.\d+ .*scoreLead -?\d+\.\d+ .* pv [A-J]\d/)
    if (++reports === 3) ask('protocol_version')
  })
  assert(reports >= 3)

  const moves = []
  while (moves.slice(-2).join() !== 'pass,pass') {
    const reply = await ask(`genmove_analyze ${'BW'[moves.length % 2]} 5`)
    moves.push(reply.match(/play (\w+)$/)[1])
    assert(moves.length < 200)
  }
  assert(moves.length > 20)
  console.log(await ask('final_score'))
  await controller.stop()
}

main().catch((error) => {
  console.error(error)
  process.exit(1)
})
